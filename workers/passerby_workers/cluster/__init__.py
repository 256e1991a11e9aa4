"""Many hosts: the bridges that carry an edge's messages to the hub over NATS JetStream."""
