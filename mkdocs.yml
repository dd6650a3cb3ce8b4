# tools/site_hooks.py adds the front page and the navigation, which both come from README.md.
site_name: Pocket Arcade
site_description: Small, fast Gymnasium games, each with an expert to measure agents against
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [tools/site_hooks.py]
extra_css: [media/site.css]
watch: [README.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # or the pages would fetch fonts from another host
  icon:
    logo: material/gamepad-variant
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, search.suggest]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: black
      accent: deep orange
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black
      accent: amber

plugins:
  - search:
      separator: '[\s\-_.,:=()\[\]"`/]+'  # so "evaluate" finds pa.evaluate(policy)

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences:
      relaxed_headers: true  # the tests read words after a block's language
  - pymdownx.tabbed:
      alternate_style: true
  - toc:
      permalink: true
