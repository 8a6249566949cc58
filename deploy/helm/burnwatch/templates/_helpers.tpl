{{/* Short enough to leave room in a name of 63 characters. */}}
{{- define "burnwatch.name" -}}
{{- $name := contains "burnwatch" .Release.Name | ternary .Release.Name (print .Release.Name "-burnwatch") -}}
{{- include "burnwatch.shortened" (list 40 $name) -}}
{{- end -}}

{{/* Takes a length and a name. Names that differ stay different when they are cut or lose their dots. */}}
{{- define "burnwatch.shortened" -}}
{{- $length := index . 0 -}}
{{- $name := index . 1 -}}
{{- if or (gt (len $name) $length) (contains "." $name) -}}
{{- $name | replace "." "-" | trunc (sub $length 9 | int) }}-{{ sha256sum $name | trunc 8 -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end -}}

{{- define "burnwatch.identity" -}}
app.kubernetes.io/name: burnwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "burnwatch.labels" -}}
{{ include "burnwatch.identity" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "burnwatch.exporterSelector" -}}
{{ include "burnwatch.identity" . }}
app.kubernetes.io/component: exporter
{{- end -}}

{{/* Takes a time such as 15m. */}}
{{- define "burnwatch.seconds" -}}
{{- $perUnit := dict "s" 1 "m" 60 "h" 3600 "d" 86400 -}}
{{- mul (regexFind "[0-9]+" . | atoi) (get $perUnit (regexFind "[smhd]" .)) -}}
{{- end -}}

{{/* A checkout without symbolic links would otherwise install no rule and no dashboard, and say nothing. */}}
{{- define "burnwatch.requireGenerated" -}}
{{- if not (.Files.Get "generated/prometheus/rules.yml") -}}
{{- fail "The chart's link to dashboards/generated is broken. Use a checkout with symbolic links, or `helm package` from one." -}}
{{- end -}}
{{- end -}}
