{{- if .Values.prometheusRule.enabled }}
{{- include "burnwatch.requireGenerated" . }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "burnwatch.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (include "burnwatch.labels" . | fromYaml) .Values.prometheusRule.labels | toJson }}
spec:
  {{- .Files.Get "generated/prometheus/rules.yml" | nindent 2 }}
{{- end }}
