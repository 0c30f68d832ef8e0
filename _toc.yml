format: jb-book
