// Points discord.js at the stand-in.
require("@discordjs/rest").DefaultRestOptions.api = `${process.env.STAND_IN_URL}/api`;
