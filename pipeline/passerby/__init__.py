"""What is computed: arrays in, values out; no sockets, files, threads or clock."""
