site_name: mlx-classic
theme: readthedocs
strict: true
nav:
  - index.md
  - choosing.md
  - Clustering: [kmeans.md, medoids.md, density.md, hierarchies.md, mixtures.md, maps.md, scores.md]
  - Classification: [neighbors.md, naive-bayes.md, trees.md, svm.md, networks.md]
  - Your data: [input.md, distances.md, mixed-tables.md, sparse.md, outliers.md, dask.md, plots.md, examples.md]
  - In production: [guarantees.md, differences.md, model-files.md, cpp.md, platforms.md]
  - Internals: [benchmarks.md, architecture.md]
  - api.md
markdown_extensions:
  - pymdownx.snippets:
      check_paths: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
