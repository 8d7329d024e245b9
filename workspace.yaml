load_from:
  - python_module: usage_assets.definitions
