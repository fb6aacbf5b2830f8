"""Every byte that DeltaCore keeps on disk. Internal: the stable surface is the format, in docs/format.md."""
