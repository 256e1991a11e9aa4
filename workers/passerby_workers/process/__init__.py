"""What every process of a site is made of: its place in the plan, its loop, clock, log, meters and heartbeat."""
