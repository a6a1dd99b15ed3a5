# Users' files may list this. The keys of epsilon's schedule come with each agent that has them.
