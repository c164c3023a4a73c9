"""Moving whole jobs between databases, through the file of `export` and `import`."""
