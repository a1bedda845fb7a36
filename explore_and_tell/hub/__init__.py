"""The project as Hub repositories: what each holds, writing them to a folder, and uploading them."""
