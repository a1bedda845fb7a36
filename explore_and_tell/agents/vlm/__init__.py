"""A vision-language model as navigator and captioner, behind a server or run by transformers."""
