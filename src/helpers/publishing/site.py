def compile_site(results, values):
    raise NotImplementedError
