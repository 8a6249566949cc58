apiVersion: v2
name: burnwatch
description: GPU burn-in with checked results, Prometheus metrics and a verdict for each card
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.26.0-0"
