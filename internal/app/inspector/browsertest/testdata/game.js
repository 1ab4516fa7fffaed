// What a game's page would do with the SDK. The tests call these functions.

/** Returns a player who has logged in, with a list of the states, the end and any empty view that it hears of. */
globalThis.join = async (options) => {
  const { Player } = await import("/client/browser/index.js");
  const player = Object.assign(await Player.join(options), { heard: [] });
  player.on("state", (state) => player.heard.push(state));
  player.on("view", (view) => view.world || player.heard.push("a view of nothing"));
  player.on("end", ({ code }) => player.heard.push(`end ${code}`));
  return player;
};

globalThis.put = async (token, path, body) => {
  const reply = await fetch(path, { method: "PUT", headers: { Authorization: `Bearer ${token}` }, body });
  if (!reply.ok) throw new Error(await reply.text());
};
