# docs/reference/deployment.md explains these values.
image:
  # Required. There is no published image: build docker/Dockerfile and push it to your registry.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

gpu:
  # What the device plugin calls a GPU, such as amd.com/gpu or gpu.intel.com/i915.
  resource: nvidia.com/gpu
  # The cards, or MIG slices, that each node should have. A burn-in requests this many, and needs it set.
  perNode: 0
  # Where NVIDIA's runtime is not the default one, its class, which is usually "nvidia".
  runtimeClassName: ""
  # The groups that own /dev/dri/renderD* on AMD and Intel nodes.
  groups: []

# Folders of the node that its exporter and burn-ins share. Without them, pods meet the "restricted" Pod Security level.
hostFolders:
  enabled: true
  # Runs, history and the last probes.
  state: /var/lib/burnwatch-kubernetes
  # Locks and live runs. The default is also that of burnwatch outside Kubernetes.
  runtime: /run/lock/burnwatch

exporter:
  enabled: true
  nodeSelector: {}
  priorityClassName: ""
  probe:
    # Such as 1h. Empty for no probes.
    every: ""
    # The path of a program in the container that can forbid each probe.
    veto: ""
  extraArgs: []
  resources:
    requests: { cpu: 50m, memory: 256Mi }

# Says which pods have each card. It adds a container that relays the kubelet's socket, as root with no capability.
podResources:
  enabled: false
  folder: /var/lib/kubelet/pod-resources

# Adds node-problem-detector to the exporter's pods. It sets the node's condition GpuFailure while a card fails.
nodeProblemDetector:
  enabled: false
  image: registry.k8s.io/node-problem-detector/node-problem-detector:v0.8.19

burnIn:
  # Each of these nodes gets a Job.
  nodes: []
  # Names the Jobs and their run directories. A new name starts a new burn-in.
  round: first
  profile: standard
  # In place of the profile, such as [gemm-bf16, memtest].
  workloads: []
  # Also runs an all-reduce between the nodes, pair by pair. It needs an image with NCCL.
  acrossNodes: false
  duration: 15m
  failOn: fail
  # Beyond the duration, the time for being scheduled, pulling the image and setting up. Then the Job fails.
  allowance: 1h
  extraArgs: []
  resources:
    requests: { cpu: "2", memory: 4Gi }

# For all pods. The taint that is named after gpu.resource is always tolerated.
tolerations: []
extraVolumes: []
extraVolumeMounts: []

podMonitor:
  enabled: false
  interval: 15s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

dashboards:
  enabled: false
  labels: { grafana_dashboard: "1" }
  annotations: {}
