// An application's use of Mongoose. Usage: node mongoose_app.js URI
const assert = require("node:assert/strict");
const mongoose = require("mongoose");

async function main() {
  await mongoose.connect(`${process.argv[2]}/app`, {serverApi: "1"});
  const User = mongoose.model("User", new mongoose.Schema({email: {type: String, unique: true}},
                                                          {collation: {locale: "en", strength: 2}}));
  const notes = new mongoose.Schema({title: String, body: String, author: {type: mongoose.ObjectId, ref: "User"}}, {timestamps: true});
  notes.index({title: "text", body: "text"}, {weights: {title: 5}});
  const Note = mongoose.model("Note", notes);
  await Promise.all([User.init(), Note.init()]);

  const ann = await User.create({email: "Ann@example.com"});
  await assert.rejects(User.create({email: "ann@EXAMPLE.com"}), {code: 11000});
  await Note.create([{title: "Shopping", body: "for baking", author: ann}, {title: "Baked bread", author: ann}, {title: "Other"}]);
  const found = await Note.find({$text: {$search: "bake"}}).sort({score: {$meta: "textScore"}}).populate("author");
  assert.deepEqual(found.map(note => [note.title, note.author.email]), [["Baked bread", ann.email], ["Shopping", ann.email]]);
  assert.deepEqual(await Note.syncIndexes(), []);

  const endless = Note.collection.find({$where: "for (;;);"}, {maxTimeMS: 200});
  await assert.rejects(endless.toArray(), {codeName: "MaxTimeMSExpired"});
  await mongoose.disconnect();
  console.log("done");
}

main();
