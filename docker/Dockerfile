# Build from the repository's root: docker build -f docker/Dockerfile -t burnwatch .
ARG BASE=node:24-trixie-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund \
 && node scripts/build.mjs \
 && npm ci --ignore-scripts --no-audit --no-fund --omit=dev --workspaces=false \
 && npm cache clean --force

FROM ${BASE} AS runtime
# Mesa drives AMD and Intel cards. NVIDIA's Vulkan driver comes from the host, and needs libegl1 and libxext6.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libvulkan1 mesa-vulkan-drivers libegl1 libxext6 \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 1000 -g 1000 /var/lib/burnwatch
COPY --from=build /src/node_modules /opt/burnwatch/node_modules
COPY --from=build /src/dist /opt/burnwatch/dist
COPY package.json LICENSE docker/healthcheck.mjs /opt/burnwatch/
RUN chmod +x /opt/burnwatch/dist/burnwatch.js && ln -s /opt/burnwatch/dist/burnwatch.js /usr/local/bin/burnwatch
ENV BURNWATCH_LISTEN=:9480 \
    XDG_STATE_HOME=/var/lib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics
USER 1000:1000
WORKDIR /var/lib/burnwatch
EXPOSE 9480
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["node", "/opt/burnwatch/healthcheck.mjs"]
ENTRYPOINT ["burnwatch"]
CMD ["run"]

# NVIDIA's own wheels hold the libraries without the toolkit. CUDA 12 still covers the cards before Turing.
FROM ${BASE} AS nvidia-wheels
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-pip \
 && pip install --no-cache-dir --no-deps --target /wheels nvidia-cublas-cu12==12.8.4.1 nvidia-cudnn-cu12==9.10.2.21

FROM runtime AS cuda
COPY --from=nvidia-wheels /wheels /opt/wheels
ENV LD_LIBRARY_PATH=/opt/wheels/nvidia/cublas/lib:/opt/wheels/nvidia/cudnn/lib

# The last stage is what a build without --target gives.
FROM runtime
