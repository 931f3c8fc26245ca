from lupanews.cli import main

main()
