"""Running the notebooks with papermill, and compiling them with Jupyter Book."""
