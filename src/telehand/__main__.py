from telehand.cli import main

main()
