<!-- Three sections of a harbour: the quay, a narrow pier, and the dry dock. -->
<level version="1" name="The Harbour" view-width="320" view-height="180">
  <textures>
    <texture name="docker" path="harbour/docker.png"/>
    <texture name="crab" path="harbour/crab.png"/>
    <texture name="smuggler" path="harbour/smuggler.png"/>
    <texture name="crane" path="harbour/crane.png"/>
    <texture name="crate" path="harbour/crate.png"/>
    <texture name="warehouse" path="harbour/warehouse.png"/>
    <texture name="rope" path="harbour/rope.png"/>
    <texture name="sea" path="harbour/sea.png"/>
    <texture name="planks" path="harbour/planks.png"/>
    <texture name="railing" path="harbour/railing.png"/>
    <texture name="lamplight" path="harbour/lamplight.png"/>
  </textures>
  <audio>
    <song name="tide" path="harbour/tide.wav"/>
    <effect name="bell" path="harbour/bell.wav"/>
  </audio>
  <cinematic>
    <slide name="sea">The night ferry is due, and the harbour lights are out.</slide>
    <slide name="crane">Someone has left the crane running.</slide>
  </cinematic>
  <characters>
    <character name="docker" image="docker" width="16" height="24" health="10" speed="150"/>
    <character name="crab" image="crab" width="16" height="12" health="2" speed="110"/>
    <character name="smuggler" image="smuggler" width="16" height="24" health="4" speed="70"/>
    <character name="crane" image="crane" width="40" height="48" health="12" speed="40" damage="2"/>
  </characters>

  <player type="docker" x="24" y="110"/>
  <boss name="crane" x="1360" y="70"/>

  <sections>
    <section x="0" y="0" width="480" height="180" song="tide">
      <background>
        <tile name="sea" x="0" y="0"/>
        <tile name="sea" x="240" y="0"/>
      </background>
      <play-area>
        <tile name="planks" x="0" y="60"/>
        <tile name="planks" x="240" y="60"/>
      </play-area>
      <colour-map>
        <tile name="lamplight" x="300" y="90"/>
      </colour-map>
      <obstacle image="warehouse" x="0" y="0" width="240" height="60"/>
      <obstacle image="crate" x="140" y="100" width="32" height="24" offset-y="8"/>
      <object image="rope" x="80" y="118"/>
      <dialogue name="arrival">Not a lamp burning. I had better walk the quay.</dialogue>
      <enemy type="crab" x="330" y="130"/>
      <enemy type="crab" x="420" y="50"/>
    </section>

    <section x="480" y="40" width="480" height="120">
      <background>
        <tile name="sea" x="480" y="0"/>
        <tile name="sea" x="720" y="0"/>
      </background>
      <play-area>
        <tile name="planks" x="480" y="40"/>
        <tile name="planks" x="720" y="40"/>
      </play-area>
      <foreground>
        <tile name="railing" x="480" y="160"/>
        <tile name="railing" x="720" y="160"/>
      </foreground>
      <checkpoint x="500" y="90" effect="bell"/>
      <enemy type="smuggler" x="620" y="60"/>
      <obstacle image="crate" x="660" y="32" width="32" height="24" offset-y="8"/>
      <dialogue name="ambush" x="700">That’s far enough, docker. The pier is closed.</dialogue>
      <camera-stop x="740" y="90" effect="bell">
        <enemy type="smuggler" x="880" y="60"/>
        <enemy type="smuggler" x="590" y="120"/>
        <enemy type="crab" x="910" y="130"/>
      </camera-stop>
    </section>

    <section x="960" y="0" width="480" height="180">
      <play-area>
        <tile name="planks" x="960" y="60"/>
        <tile name="planks" x="1200" y="60"/>
      </play-area>
      <checkpoint x="980" y="90" effect="bell"/>
      <obstacle image="crate" x="1080" y="60" width="32" height="24" offset-y="8"/>
      <obstacle image="crate" x="1080" y="84" width="32" height="24" offset-y="8"/>
      <object image="rope" x="1150" y="140"/>
      <camera-stop x="1040" y="90">
        <enemy type="crab" x="1180" y="20"/>
        <enemy type="crab" x="1180" y="150"/>
      </camera-stop>
      <dialogue name="showdown" x="1000" effect="bell">
        There is nobody in the cab. It is driving itself!
      </dialogue>
    </section>
  </sections>
</level>
