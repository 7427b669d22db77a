// Starts discord-digital-twin, prints its address, and plays three people through one task.

import { Server } from "node:http";
import { setTimeout as pause } from "node:timers/promises";

const [library, botToken, team, engine, lead, client, operations] = process.argv.slice(2);
const { DigitalDiscord } = await import(library);

// It would listen on every interface.
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ready) {
  return listen.call(this, port, "127.0.0.1", ready);
};

const discord = new DigitalDiscord({
  botToken,
  channels: Object.entries({ team, engine }).map(([name, id]) => ({ id, name, type: 0 })),
  users: Object.entries({ lead, client, operations }).map(([username, id]) => ({ id, username })),
});
await discord.start();
console.log(`http://127.0.0.1:${discord.port}`);

const timeout = 90_000;
setTimeout(() => {
  throw new Error("the task did not finish");
}, timeout);
const channel = discord.channel(team);
const shown = (text) =>
  channel.waitForMessage({ timeout, predicate: (message) => message.content.includes(text) });

async function click(person, message, label) {
  const buttons = message.components.flatMap((row) => row.components);
  const customId = buttons.find((button) => button.label === label).custom_id;
  const { id } = await channel.user(person).clickButton({ messageId: message.id, customId });
  await channel.waitForInteractionAck({ interactionId: id, timeout });
}

while (!(await discord.prisma.applicationCommand.count())) await pause(20);
const text = { type: 3, name: "text", value: "Greet visitors" };
await channel.user(lead).runSlashCommand({
  name: "pact",
  options: [{ type: 1, name: "start", options: [text] }],
});
const brief = await shown("/pact confirm T1 v1");
await click(client, brief, "Confirm v1");
await click(operations, brief, "Confirm v1");
await click(lead, await shown("Delivery of v1"), "Accept");
await shown("accepted **T1 v1**");
process.exit(0);
