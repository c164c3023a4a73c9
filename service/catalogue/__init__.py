"""Finding a problem by its name, file or class, and calling it in the process that has it."""
