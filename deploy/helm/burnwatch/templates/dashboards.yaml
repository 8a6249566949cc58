{{- if .Values.dashboards.enabled }}
{{- include "burnwatch.requireGenerated" . }}
{{- range $path, $_ := .Files.Glob "generated/grafana/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "burnwatch.name" $ }}-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (include "burnwatch.labels" $ | fromYaml) $.Values.dashboards.labels | toJson }}
  annotations: {{ toJson $.Values.dashboards.annotations }}
data:
  {{- /* Grafana's sidecar puts the files of all ConfigMaps in one folder. */}}
  burnwatch-{{ base $path }}: {{ $.Files.Get $path | toJson }}
{{- end }}
{{- end }}
