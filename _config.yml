title: biasbook
author: The biasbook authors
copyright: "2026"
only_build_toc_files: true

execute:
  execute_notebooks: "off"  # `biasbook build` has run them, with papermill

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false

bibtex_bibfiles: [book/references.bib]

sphinx:
  config:
    # Jupyter Book's own list, without those that load remote scripts, and with formulas as MathML.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments  # adds nothing unless configured
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinxcontrib.bibtex
      - helpers.publishing.citations
      - helpers.publishing.mathml
      - helpers.publishing.terms
    terms_also_verbs: [run, judge, contrast, fold]  # linked to the glossary only after "the", "a" and the like
    html_math_renderer: mathml
    myst_update_mathjax: false
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the set-up
    nb_code_prompt_hide: Hide the set-up
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_use_index: false
    html_show_search_summary: false  # summaries are fetched, which a page on a disk may not do
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
      search_bar_text: Search the book
      home_page_in_toc: false
      use_download_button: true
      use_fullscreen_button: false
      show_toc_level: 1
      # Launch buttons, for a fork: see book/workshops.md.
      # repository_url: https://github.com/YOU/biasbook
      # repository_branch: main
      # launch_buttons:
      #   notebook_interface: jupyterlab
      #   binderhub_url: https://mybinder.org
      #   colab_url: https://colab.research.google.com
