// Starts docfold beside this process, and uses it through Mongoose. Usage: node from_mongoose.js FOLDER
const {spawn} = require("node:child_process");
const {once} = require("node:events");
const mongoose = require("mongoose");

async function main() {
  const server = spawn("docfold", ["serve", "--dbpath", process.argv[2]], {stdio: ["ignore", "pipe", "inherit"]});
  process.on("exit", () => server.kill());
  const [uri] = await once(server.stdout, "data");
  await mongoose.connect(`${String(uri).trim()}/app`);
  const Note = mongoose.model("Note", new mongoose.Schema({text: {type: String, unique: true}}));
  await Note.init();
  await mongoose.connection.transaction(session => Note.create([{text: "hello"}], {session}));
  console.log((await Note.findOne()).text);
  await mongoose.disconnect();
  process.exit();
}

main();
