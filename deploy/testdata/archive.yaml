archive: {url: "file:///archive/meadow", keepDaily: 0, size: 1Gi}
node:
  autoscaling: {enabled: false}
  replicas: 2
  extraVolumes: [{name: history, persistentVolumeClaim: {claimName: history}}]
  extraVolumeMounts: [{name: history, mountPath: /archive}]
