"""Part I as the book runs it: what reads a run folder for the probing chapters, and the paper's claims."""
