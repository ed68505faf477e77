from radstudy.cli import main

main()
