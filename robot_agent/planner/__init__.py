"""Has a language model write the skills that the library lacks."""
