-- Counts the coins, and ends the game when the player arrives.
local coins = #game.find_all("Coin")

function start()
	game.say(properties.task, 4)
end

function update()
	game.status(`Coins: {game.count("Coin")} of {coins}`)
end

function on_enter(other)
	if other == game.player() then
		game.finish(string.format("You reached the beacon in %.1f seconds", game.time()))
	end
end
