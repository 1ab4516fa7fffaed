apiVersion: v2
name: worldmesh
description: One game world across many nodes, with the NATS and Redis that it needs.
type: application
version: 0.1.0
# A preStop hook can sleep without a shell from 1.30 on.
kubeVersion: ">=1.30.0-0"
