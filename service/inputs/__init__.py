"""Reading what people type and save: ranges, durations, files, and a text's rows and cells."""
