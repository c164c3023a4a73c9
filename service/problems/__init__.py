"""One package per problem, and what they share. Nothing here knows of SQL, Celery or click."""
