"""Each stage of `passerby.stages`, fitted with what it needs from the world: its network, or the store."""
