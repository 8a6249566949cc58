// Stream capture and graphs. A replay takes the last node that is ready first, so that a missing edge shows.
#pragma once

extern "C" {

// For the fake libraries, whose work is queued or recorded like a kernel.
void fake_enqueue(void* stream, std::function<void()> work) { ((Stream*)stream)->enqueue(work); }

int cuStreamBeginCapture_v2(Stream* stream, int) {
  if (stream->captured) return INVALID_VALUE;
  stream->captured = std::make_unique<std::deque<Node>>();
  stream->last_nodes.clear();
  return OK;
}

int cuStreamGetCaptureInfo_v2(Stream* stream, int* status, void*, void*, Node*** nodes, size_t* count) {
  return give(status, stream->captured != nullptr) + give(nodes, stream->last_nodes.data()) +
         give(count, stream->last_nodes.size());
}

int cuStreamUpdateCaptureDependencies(Stream* stream, Node** nodes, size_t count, unsigned flags) {
  if (!stream->captured || flags != 1) return INVALID_VALUE;
  stream->last_nodes.assign(nodes, nodes + count);
  return OK;
}

int cuStreamEndCapture(Stream* stream, std::deque<Node>** graph) {
  return stream->captured ? give(graph, stream->captured.release()) : INVALID_VALUE;
}

using Replay = std::vector<std::function<void()>>;

int cuGraphInstantiateWithFlags(Replay** replay, std::deque<Node>* graph, unsigned long long) {
  *replay = new Replay;
  std::set<const Node*> done;
  auto is_ready = [&](const Node& node) {
    return !done.count(&node) && std::all_of(node.after.begin(), node.after.end(), [&](Node* other) { return done.count(other); });
  };
  while (done.size() < graph->size()) {
    const Node& node = *std::find_if(graph->rbegin(), graph->rend(), is_ready);
    done.insert(&node);
    (*replay)->push_back(node.work);
  }
  return OK;
}

int cuGraphLaunch(Replay* replay, Stream* stream) {
  if (stream->context != current) return INVALID_HANDLE;
  for (auto& work : *replay) stream->enqueue(work);
  return health();
}

int cuGraphDestroy(std::deque<Node>* graph) { return delete graph, OK; }
int cuGraphExecDestroy(Replay* replay) { return delete replay, OK; }
}
