"""Reading what people type and save: ranges, durations, files, stamps, rows and cells."""
