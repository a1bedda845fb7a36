"""The HTML of the page's panels. All of it is built by `elements.tag`, so text can only ever be text."""
