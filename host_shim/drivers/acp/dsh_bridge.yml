- insert:
    - id: host-bridge
      name: ./dsh_bridge.mjs
# By default a finished background job opens a turn, which the host would know nothing of.
- id: tool-jobs
  config:
    completionDelivery: quiet
