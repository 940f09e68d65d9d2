from justlearned.cli import main

main()
