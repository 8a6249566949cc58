#!/bin/sh
# Starts burnwatch on the Node beside this file, also through a link and whatever PATH holds.
self=$(command -p readlink -f -- "$0")
bin=${self%/*}
if [ ! -x "$bin/node" ]; then
  echo "burnwatch: cannot run $bin/node. Keep the archive's folder whole, and link to bin/burnwatch instead of copying it." >&2
  exit 4
fi
# The loader ends with status 1 on a host that is too old for this Node, which would condemn a healthy card.
if ! "$bin/node" --version >/dev/null; then
  echo "burnwatch: its Node does not start on this host, which says nothing about the cards. See docs/install.md." >&2
  exit 4
fi
exec "$bin/node" "$bin/../dist/burnwatch.js" "$@"
