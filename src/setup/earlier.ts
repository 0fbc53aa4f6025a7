// What earlier releases wrote into a repository. An upgrade needs it to tell a user's edits from their text.

import github from "../../templates/earlier/0.1.0/github.yml?raw";
import gitlab from "../../templates/earlier/0.1.0/gitlab.yml?raw";
import skill from "../../templates/earlier/0.1.0/SKILL.md?raw";

export const EARLIER = { github: [github], gitlab: [gitlab], skill: [skill] };
