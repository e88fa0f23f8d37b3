def reply(messages):
    return "<<<<<<< SEARCH\n, which is rather early\n=======\n>>>>>>> REPLACE"
