// commands.cpp's work, in the shell, whose times leave out the sync.
function measureCommands(plan, runs) {
  function run(command) {
    const reply = db._run(command);
    return reply.cursor ? new DBCommandCursor(db, () => reply).itcount() : 0;
  }
  for (const [name, commands] of Object.entries(plan)) {
    for (let round = 0; round < runs; round++) {
      commands.slice(0, -1).forEach(run);
      const start = performance.now(), fetched = run(commands[commands.length - 1]);
      print("shell", name, performance.now() - start, fetched);
      db.out.drop();
      db.orders.dropIndexes();
    }
  }
}
