"""The Prefect server and the Dask cluster that flows run on: the user's, or gac's own."""
