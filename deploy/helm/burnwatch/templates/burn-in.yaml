{{- /*
A Job for each node. One Job with many completions could not promise that: anti-affinity forgets a pod that has ended,
so a quick node would be tested twice and another never.
*/}}
{{- $burnIn := .Values.burnIn }}
{{- $round := toString $burnIn.round }}
{{- if and $burnIn.nodes (not .Values.gpu.perNode) }}
{{- fail "burnIn.nodes needs gpu.perNode, the number of cards that each node should have." }}
{{- end }}
{{- $settings := list (omit $burnIn "nodes") .Values.gpu.perNode | toJson | sha256sum | trunc 16 }}
{{- $deadline := add (include "burnwatch.seconds" $burnIn.duration) (include "burnwatch.seconds" $burnIn.allowance) }}
{{- range $node := $burnIn.nodes }}
{{- $name := include "burnwatch.shortened" (list 57 (printf "%s-%s-%s" (include "burnwatch.name" $) $round $node)) }}
{{- $existing := lookup "batch/v1" "Job" $.Release.Namespace $name }}
{{- if and $existing (ne $settings (dig "metadata" "annotations" "burnwatch/settings" "" $existing)) }}
{{- fail (printf "Round %q has begun with other settings. Give burnIn.round a new name." $round) }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "burnwatch.labels" $ | nindent 4 }}
    app.kubernetes.io/component: burn-in
  annotations:
    burnwatch/node: {{ quote $node }}
    burnwatch/settings: {{ quote $settings }}
spec:
  {{- /* No second try, not even after an eviction or a reboot: the load may have been the cause. */}}
  backoffLimit: 0
  activeDeadlineSeconds: {{ $deadline }}
  {{- /* Puts the exit status into the Job's condition, which tells fail (1) from untested (3). */}}
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: { containerName: burnwatch, operator: NotIn, values: [0] }
  {{- if $existing }}
  {{- /* A Job's pod cannot change, so an upgrade to another image leaves it and its verdict as they are. */}}
  template: {{ toJson $existing.spec.template }}
  {{- else }}
  template:
    metadata:
      labels:
        {{- include "burnwatch.identity" $ | nindent 8 }}
        app.kubernetes.io/component: burn-in
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      {{- include "burnwatch.pod" $ | nindent 6 }}
      restartPolicy: Never
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields:
                  - { key: metadata.name, operator: In, values: [{{ quote $node }}] }
      tolerations:
        {{- /* New and suspect nodes are kept cordoned. */}}
        - { key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule }
        {{- include "burnwatch.tolerations" $ | nindent 8 }}
      containers:
        - {{ include "burnwatch.container" $ | indent 10 | trim }}
          args:
            - run
            {{- with $burnIn.workloads }}
            - {{ join "," . | print "--workload=" | quote }}
            {{- else }}
            - --profile={{ $burnIn.profile }}
            {{- end }}
            - --duration={{ $burnIn.duration }}
            - --fail-on={{ $burnIn.failOn }}
            - --expect-gpus={{ $.Values.gpu.perNode }}
            - --out=/var/lib/burnwatch/runs/{{ $round }}
            - --listen=127.0.0.1:0
            {{- if not (and $.Values.hostFolders.enabled $.Values.exporter.enabled) }}
            {{- /* With no exporter to copy the run from, the log carries the report. */}}
            - --json
            {{- end }}
            {{- range $burnIn.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- include "burnwatch.env" $ | nindent 12 }}
          {{- $gpus := dict "limits" (dict $.Values.gpu.resource $.Values.gpu.perNode) }}
          resources: {{ merge $gpus $burnIn.resources | toJson }}
  {{- end }}
{{- end }}
