from scantly.cli import main

main()
