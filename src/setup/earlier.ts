// What earlier releases wrote into a repository. An upgrade needs it to tell a user's edits from their text.

import github1 from "../../templates/earlier/0.1.0/github.yml?raw";
import gitlab1 from "../../templates/earlier/0.1.0/gitlab.yml?raw";
import skill1 from "../../templates/earlier/0.1.0/SKILL.md?raw";
import github3 from "../../templates/earlier/0.3.0/github.yml?raw";
import skill3 from "../../templates/earlier/0.3.0/SKILL.md?raw";

export const EARLIER = { github: [github3, github1], gitlab: [gitlab1], skill: [skill3, skill1] };
