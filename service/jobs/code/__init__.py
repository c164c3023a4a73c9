"""What ties a job to its code: the signature, the versions, and which workers can run it."""
