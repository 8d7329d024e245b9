from usage_assets.cli import main

main()
